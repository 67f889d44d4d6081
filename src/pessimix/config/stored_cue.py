"""A cue as a field of a result that pydantic writes to JSON and reads back."""

from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

from pessimix.cues.kinds import Cue, cue_from_json

StoredCue = Annotated[Cue, PlainValidator(cue_from_json), PlainSerializer(lambda cue: cue.to_json())]
