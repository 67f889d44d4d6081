"""What tests ask of any page in a browser. Each check gives the parts at fault."""

import subprocess
import unicodedata
from collections import Counter

PHONE, PAPER, LAPTOP = 390, 688, 1200  # in pixels: A4 is 688 between the page's margins

# Every piece of text that is meant for a reader.
_TEXTS = """[document.body, ...document.body.querySelectorAll(":not(script, style, noscript, option)")]
    .flatMap((part) => [...part.childNodes]).filter((node) => node.nodeType == Node.TEXT_NODE && node.data.trim())"""
_UNFOLD = "document.querySelectorAll('details').forEach((part) => part.open = true)"
_TOO_WIDE = """() => [document.documentElement, ...document.querySelectorAll("body *")]
    .filter((part) => !part.matches("svg *, input, select") && part.checkVisibility())
    .filter((part) => {
        const box = part.getBoundingClientRect(), slack = part.querySelector("svg") || part.matches("svg") ? 8 : 1;
        const spills = getComputedStyle(part).display != "inline" && part.scrollWidth > part.clientWidth + slack;
        return spills || box.right > innerWidth + 1 || box.left < -1;
    }).map((part) => "too wide: " + part.outerHTML.slice(0, 100))"""
# A run of over 30 characters may be longer than a line, and Chinese is rightly broken anywhere.
_BROKEN_WORDS = rf"""() => {{
    const range = new Range();
    const isBroken = (node, start, end) => {{
        range.setStart(node, start);
        range.setEnd(node, end);
        const tops = [...range.getClientRects()].filter((line) => line.width).map((line) => line.top);
        return tops.at(-1) - tops[0] > 8;
    }};
    return {_TEXTS}.filter((node) => isBroken(node, 0, node.length)).flatMap((node) =>
        [...node.data.replace(/\S{{31,}}/g, (run) => " ".repeat(run.length)).matchAll(/[\w\u00c0-\u08ff]{{2,}}/g)]
        .filter((word) => isBroken(node, word.index, word.index + word[0].length)).map((word) => "broken: " + word[0]));
}}"""
# A fold's small print is said in full inside it.
_TO_PRINT = rf"""() => {_TEXTS}
    .filter((node) => !node.parentElement.closest(".controls, nav, .onward, [hidden], [role=status], th + th"))
    .filter((node) => !node.parentElement.closest(".lookup > :not(summary), summary small, .sample, .rest > summary"))
    .flatMap((node) => node.data.match(/\b[A-Za-z0-9]{{1,20}}\b/g) ?? [])"""
# WCAG's ratio, between a text's colour and all the backgrounds behind it.
_FAINT = rf"""() => {{
    const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
    const over = ([r, g, b, alpha = 1], back) => [r, g, b].map((value, at) => alpha * value + (1 - alpha) * back[at]);
    const behind = (part) => part ? over(channels(getComputedStyle(part).backgroundColor), behind(part.parentElement))
        : [255, 255, 255];
    const light = (colour) => colour.map((value) => value > 10 ? ((value / 255 + .055) / 1.055) ** 2.4 : value / 3295)
        .reduce((sum, value, at) => sum + value * [.2126, .7152, .0722][at], .05);
    return [...new Set({_TEXTS}.map((node) => node.parentElement))].filter((part) => {{
        const back = behind(part), ratio = light(over(channels(getComputedStyle(part).color), back)) / light(back);
        return Math.max(ratio, 1 / ratio) < 4.5;
    }}).map((part) => "faint: " + part.outerHTML.slice(0, 100));
}}"""
_UNUSABLE = """() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const level = (heading) => Number(heading?.tagName[1] ?? 0), headings = all("h1, h2, h3, h4, h5");
    const target = (link) => `[id="${CSS.escape(decodeURIComponent(link.hash.slice(1)))}"]`;
    return Object.entries({
        "no name": all("input, select, button, a, summary, img, [role=img]").filter((part) =>
            !(part.ariaLabel || part.alt || part.labels?.length || !part.matches("select") && part.textContent.trim())),
        "mouse only": all("body *").filter((part) => getComputedStyle(part).cursor == "pointer")
            .map((part) => part.closest("label")?.control ?? part.closest("a, summary, button") ?? part)
            .filter((part) => part.tabIndex < 0),
        "skips a level": headings.filter((heading, at) => level(heading) > level(headings[at - 1]) + 1),
        "leads to no one place": all("a[href^='#']").filter((link) => all(target(link)).length != 1),
    }).flatMap(([fault, parts]) => parts.map((part) => `${fault}: ${part.outerHTML.slice(0, 100)}`));
}"""


def layout_faults(page):
    """With everything unfolded: what is cut off or makes the page scroll sideways, and the words that are broken."""
    page.evaluate(_UNFOLD)
    return page.evaluate(_TOO_WIDE) + page.evaluate(_BROKEN_WORDS)


def access_faults(page):
    """What hinders someone with a keyboard, a screen reader or weak sight, and the links that are dead."""
    page.evaluate(_UNFOLD)
    return page.evaluate(_FAINT) + page.evaluate(_UNUSABLE)


def printed(page):
    """The text of a real PDF on A4, as one line."""
    pdf = page.pdf(format="A4")
    text = subprocess.run(["pdftotext", "-raw", "-", "-"], input=pdf, capture_output=True, check=True).stdout.decode()
    return " ".join(unicodedata.normalize("NFKC", text).split())


def lost_in_print(page):
    """The words and figures that the PDF has less often than the page."""
    wanted, text = Counter(page.evaluate(_TO_PRINT)), printed(page).replace(" ", "")
    return [word for word, count in wanted.items() if text.count(word) < count]
