"""Small files to fill, the memory that fills them, and an engine that writes capitals."""

import re

from freshmt.formats.reading import read_units
from freshmt.formats.units import Reading

LONG = "Open the menu and then choose the {} that you want to see"
MEMORY = {
    "Tea & milk": "Thé & lait",
    "Press <g>Save</g> now<x/>": "<x/>Appuyez sur <g>Enregistrer</g>",
    "%d file": "%d fichier",
    "%d files": "%d fichiers",
    "3 pages": "3 strony",
    "See **this** and `ls`.": "Voir `ls` et **ceci**.",
    LONG.format("page"): "Ouvrez le menu et choisissez la page à voir",
    "Wait 5 minutes before you switch the printer on again": "Attendez 5 minutes avant de rallumer",
}
HEADER = (
    "Language: fr\nContent-Type: text/plain; charset=UTF-8\nPlural-Forms: nplurals=2; plural=n>1;"
)


def capitals(text):
    return re.sub(
        r"<[^<>]*>|%\S+|\{\w+\}|&\w+;|(\w)", lambda m: m[0].upper() if m[1] else m[0], text
    )


def units(path, text=None, **flags):
    if text is not None:
        path.write_bytes(text.encode())
    found = read_units([path], Reading("en", "fr", print, **flags))
    return [(one.target, one.fault, one.mt, one.mt_origin) for one in found]


def po(body, header=HEADER):
    lines = "".join(f'"{line}\\n"\n' for line in header.split("\n"))
    return f'msgid ""\nmsgstr ""\n{lines}\n{body}'


def entries(*sources):
    return "".join(f'msgid "{source}"\nmsgstr ""\n\n' for source in sources)


def version_1(body, languages='source-language="en" target-language="fr"'):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<xliff version="1.2" '
        'xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:mq="MQXliff" '
        'xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0">\n'
        f'<file original="a" datatype="html" {languages}><body>\n{body}\n</body></file></xliff>\n'
    )


def version_2(body):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">'
        f'<file id="f">{body}</file></xliff>'
    )


def unit(source, rest="", outer="", id="u"):
    return f'<trans-unit id="{id}"{outer}><source>{source}</source>{rest}</trans-unit>'


def target_of(text):
    return re.search("<target[^>]*>(.*?)</target>", text, re.DOTALL)[1]


def marks(*texts):
    return " ".join(f'<mrk mtype="seg" mid="{n}">{text}</mrk>' for n, text in enumerate(texts, 1))
