"""The ways in which a store's folder gets damaged."""

import json


def stored_bytes(folder):
    paths = [folder / "turns.json", *(folder / "files").glob("*")]
    return {path.relative_to(folder): path.read_bytes() for path in paths if path.is_file()}


def damage(folder, kind):
    document = folder / "turns.json"
    content, file = document.read_bytes(), min((folder / "files").glob("*"), default=None)
    match kind:
        case "empty":
            document.write_bytes(b"")
        case "cut_short":
            document.write_bytes(content[: len(content) // 2])
        case "zeroed":
            document.write_bytes(bytes(len(content)))
        case "wrong_shape":
            document.write_text('{"turns": 7}')
        case "bad_checksum":
            document.write_bytes(content.replace(b'"text": "', b'"text": "not '))
        case "lost_item":
            document.write_text(json.dumps(json.loads(content) | {"items": []}))
        case "missing_document":
            document.unlink()
        case "missing_file":
            file.unlink()
        case "changed_file":
            file.write_bytes(file.read_bytes().swapcase())
        case _:
            raise ValueError(kind)
