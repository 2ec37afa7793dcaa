"""Writing into a study's folder. Each file is recorded, so that kmexp knows it for its own."""

from pathlib import Path

from kmexp.data.tables.export import write_csv
from kmexp.files import replacing
from kmexp.report.blocks import Picture, Section
from kmexp.study.results import Results


def write_bytes(results: Results, name: str, content: bytes) -> Path:
    path = results.folder / name
    results.record(path)
    with replacing(path) as temporary:
        temporary.write_bytes(content)
    return path


def write_tables(results: Results, section: Section) -> list[Path]:
    paths = []
    for name, frame in section.files.items():
        paths.append(results.folder / name)
        results.record(paths[-1])
        cells = frame.astype(object).map(str).where(frame.notna(), "")
        write_csv(
            paths[-1], list(frame.columns), [column.to_numpy(object) for _, column in cells.items()]
        )
    return paths


def write_figures(results: Results, section: Section, file_format: str) -> list[Path]:
    paths = []
    for picture in section.blocks:
        if isinstance(picture, Picture):
            from kmexp.report.figures.canvas import render  # tables alone need no Matplotlib

            content = render(picture.draw, file_format)
            paths.append(write_bytes(results, f"figures/{picture.name}.{file_format}", content))
    return paths
