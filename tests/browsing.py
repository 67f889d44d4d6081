"""What tests ask of any page in a browser. Each script gives the parts at fault."""

TOO_WIDE = """() => [...document.querySelectorAll("body *")]
    .filter((part) => part.getBoundingClientRect().right > innerWidth + 1 || part.scrollWidth > part.clientWidth + 8)
    .filter((part) => !part.closest("svg") && getComputedStyle(part).display != "inline")
    .map((part) => part.outerHTML.slice(0, 100))"""
UNSEEN = """() => [...document.querySelectorAll("details > *")]
    .filter((part) => !part.checkVisibility()).map((part) => part.outerHTML.slice(0, 100))"""
BROKEN_WORDS = r"""() => [...document.querySelectorAll("th, td, td *")].flatMap((cell) => [...cell.childNodes])
    .filter((node) => node.nodeType == Node.TEXT_NODE)
    .flatMap((node) => [...node.data.matchAll(/\b\w{2,20}\b/g)].filter((word) => {
        const range = new Range();
        range.setStart(node, word.index);
        range.setEnd(node, word.index + word[0].length);
        return new Set([...range.getClientRects()].map((line) => line.top)).size > 1;
    }).map((word) => word[0]))"""
