"""Reads a table of photos and ages, as people and spreadsheets save one."""

import csv
import io
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from ..errors import InputError
from ..photos import SUFFIXES

MAX_AGE = 125
AGE_HEADINGS = {"age", "ages", "years"}
UNKNOWN = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}

Row = tuple[int, list[str]]  # the line's number, and its cells


def read(table: Path, folder: Path, names: Sequence[Path]) -> dict[Path, float]:
    """The ages of photos among `names`, which start at `folder`."""
    try:
        return _ages(table.read_text(encoding="utf-8-sig"), _Index(folder, names))
    except UnicodeError as error:
        raise InputError(f"{table}: not UTF-8 text; save it as CSV in UTF-8") from error
    except (InputError, csv.Error) as error:
        raise InputError(f"{table}: {error}") from error


def _ages(text: str, index: "_Index") -> dict[Path, float]:
    header, rows = _header_and_rows(text)
    photo_column = next(column for column, cell in enumerate(rows[0][1]) if _names_photo(cell))
    age_column = _age_column(header, rows, photo_column)
    ages: dict[Path, float] = {}
    for line, cells in rows:
        if [cell.casefold() for cell in cells] == header:  # Joined files repeat it.
            continue
        try:
            if header and any(cells[len(header) :]):
                raise InputError("more cells than headings; quote any that holds the separator")
            padded = cells + [""] * max(photo_column, age_column)
            name, age = index.find(padded[photo_column]), _years(padded[age_column])
            if age is not None and ages.setdefault(name, age) != age:
                raise InputError(f"a second age for {name}")
        except InputError as error:
            raise InputError(f"line {line}: {error}") from error
    if not ages:
        raise InputError("no row has an age")
    return ages


def _header_and_rows(text: str) -> tuple[list[str], list[Row]]:
    """The rows from the first that names a photo. Above it are a header, a title or neither."""
    # The comma is last, since it may be the decimal sign in a file that uses another separator.
    for separator in "\t;|,":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        rows = [(line, cells) for line, cells in rows if any(cells) and not _is_comment(cells)]
        for start, (_, cells) in enumerate(rows):
            if len(cells) > 1 and any(map(_names_photo, cells)):
                header = [cell.casefold() for cell in rows[start - 1][1]] if start else []
                return (header if sum(map(bool, header)) > 1 else []), rows[start:]
    raise InputError('no row has a photo and its age, like "ada/1.jpg,36"')


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("# ") and not any(cells[1:])


def _names_photo(cell: str) -> bool:
    return PurePosixPath(cell).suffix.lower() in SUFFIXES


def _age_column(header: list[str], rows: list[Row], photo_column: int) -> int:
    columns = {
        column for column, heading in enumerate(header) if heading.partition("(")[0].strip() in AGE_HEADINGS
    }
    if not columns:
        columns = {column for _, cells in rows for column, cell in enumerate(cells) if cell}
        columns.discard(photo_column)
    if len(columns) != 1:
        raise InputError('cannot tell which column holds the ages: give one the heading "age"')
    return columns.pop()


def _years(cell: str) -> float | None:
    if cell.casefold() in UNKNOWN:
        return None
    try:
        # No age has thousands, so a comma can only be a decimal one.
        if 0 <= (years := float(cell.replace(",", "."))) <= MAX_AGE:
            return years
    except ValueError:
        pass
    raise InputError(f'"{cell}" is not an age from 0 to {MAX_AGE}')


class _Index:
    """Finds a photo by its path from the folder, by a longer path, or by a unique file name."""

    def __init__(self, folder: Path, names: Sequence[Path]) -> None:
        self.folder = folder
        self.exact = {name.as_posix(): name for name in names}
        self.loose: dict[tuple[str, ...], set[Path]] = {}
        for name in names:
            parts = self._parts(name.as_posix())
            for key in (parts, parts[-1:]):
                self.loose.setdefault(key, set()).add(name)

    def find(self, cell: str) -> Path:
        if cell in self.exact:
            return self.exact[cell]
        parts, root = self._parts(cell), self._parts(self.folder.resolve().name)
        tails = [parts[at + 1 :] for at in range(len(parts)) if parts[at : at + 1] == root]
        for key in (parts, *tails):
            match list(self.loose.get(key, ())):
                case [name]:
                    return name
                case [_, *_]:
                    raise InputError(f'"{cell}" fits several photos: give its exact path')
        raise InputError(f'"{cell}" is not a photo in {self.folder}')

    @staticmethod
    def _parts(path: str) -> tuple[str, ...]:
        return PurePosixPath(unicodedata.normalize("NFC", path).casefold().replace("\\", "/")).parts
