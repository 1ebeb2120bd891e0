"""A session's changes as lines: the parts that the Changes pane, `diff` and the review screen share."""

from collections.abc import Iterator

from rich.cells import cell_len

from dsh_tui.i18n import N_, _, ngettext
from dsh_tui.text import DOT, Line, Span, Tone, dotted, if_any, one_line
from dsh_tui.timeline.edits import Hunk, counts
from dsh_tui.workspace.model import Changes, ChangeType, Commit, FileChange, Omission, Origin

_LETTERS: dict[ChangeType, Span] = {
    "added": ("A", "good"),
    "modified": ("M", "warn"),
    "deleted": ("D", "bad"),
    "renamed": ("R", "accent"),
}
_ORIGINS: dict[Origin, str] = {
    "mixed": N_("partly not by this session"),
    "before": N_("there before"),
    "other": N_("not by this session"),
}
_INFERRED_ORIGINS: dict[Origin, str] = {
    "session": N_("probably by this session"),
    "mixed": N_("perhaps partly not by this session"),
    "other": N_("unclear whose"),
}
_OMISSIONS: dict[Omission, str] = {
    "binary": N_("binary"),
    "huge": N_("too large to show"),
    "too-many": N_("not read: too much has changed"),
    "repository": N_("a repository of its own"),
    "unreadable": N_("cannot be read"),
}
_CONCERNS = {
    "skipped": N_("a test was skipped"),
    "deleted": N_("a test was deleted"),
    "assertions": N_("a test was weakened"),
}
_SIGNS: dict[str, Tone] = {"+": "good", "-": "bad"}
_NAME_COLUMN = 40


def nothing_changed(changes: Changes) -> str:
    if changes.source == "log":
        return _("The log has no edits.")
    return _("Nothing has changed.")


def totals_line(changes: Changes) -> Line:
    """Such as `+41 −12 · 1 commit`, for what the session's calls account for."""
    files = len(changes.own_files)
    commits = len(changes.own_commits)
    others = sum(file.origin == "other" for file in changes.files)
    line = counts(changes.added, changes.removed)
    if files and not line:
        line = [(ngettext("{count} file", "{count} files", files).format(count=files), "")]
    rest = dotted(
        if_any(ngettext("{count} commit", "{count} commits", commits), count=commits),
        (if_any(ngettext("{count} other file", "{count} other files", others), count=others), "dim"),
    )
    if line and rest:
        return [*line, DOT, *rest]
    if line or rest:
        return line or rest
    if changes.source == "log":  # without a repository, commands may have changed anything
        return [(_("no edits"), "dim")]
    return [(_("none"), "dim")]


def concern_words(changes: Changes) -> str:
    """Such as "a test was skipped", if the session did that."""
    if concerns := changes.own_concerns:
        return _(_CONCERNS[concerns[0].how])
    return ""


def file_name(file: FileChange) -> str:
    if file.old_path:
        return one_line(f"{file.old_path} → {file.path}")
    return one_line(file.path)


def file_lines(changes: Changes, longest_name: int | None = None) -> Iterator[Line]:
    """A line for each file, in columns. A name over `longest_name` loses its start, so that what follows it shows."""
    names = [file_name(file) for file in changes.files]
    if longest_name:
        names = [name if len(name) <= longest_name else "…" + name[1 - longest_name :] for name in names]
    name_width = min(max(map(cell_len, names), default=0), _NAME_COLUMN)
    added_width = max((len(f"+{file.added}") for file in changes.files), default=0)
    removed_width = max((len(f"−{file.removed}") for file in changes.files), default=0)
    for file, name in zip(changes.files, names, strict=True):
        added = if_any("+{}", file.added)
        removed = if_any("−{}", file.removed)
        yield [
            _LETTERS[file.change],
            (f" {name}" + " " * (name_width - cell_len(name)), "" if file.by_session else "dim"),
            (" " + added.rjust(added_width), "good"),
            (" " + removed.rjust(removed_width) + "  ", "bad"),
            *file_remarks(changes, file),
        ]


def file_heading(changes: Changes, file: FileChange) -> Line:
    """The line above a file's diff."""
    name: Span = (f" {file_name(file)}  ", "bold")
    return [_LETTERS[file.change], name, *counts(file.added, file.removed), ("  ", ""), *file_remarks(changes, file)]


def file_remarks(changes: Changes, file: FileChange) -> Line:
    """What a reader should know of a file besides its lines."""
    remarks: list[Span] = [
        ("! " + one_line(concern.detail), "warn") for concern in changes.concerns if concern.path == file.path
    ]
    if not file.certain:
        remarks.append((_(_INFERRED_ORIGINS[file.origin]), "dim" if file.origin == "session" else "warn"))
    elif file.origin != "session":
        remarks.append((_(_ORIGINS[file.origin]), "dim" if file.origin == "before" else "warn"))
    if file.omitted:
        remarks.append((_(_OMISSIONS[file.omitted]), "dim"))
    if file.wider:
        remarks.append((_("with its changes from other times"), "dim"))
    if file.source == "log" and changes.source != "log":
        remarks.append((_("from the log"), "dim"))
    return dotted(*remarks)


def commit_line(commit: Commit) -> Line:
    origin: Origin = "session" if commit.by_session else "other"
    line: Line = [(f"● {commit.id[:7]} ", "dim"), (one_line(commit.subject), "" if commit.by_session else "dim")]
    remarks = _ORIGINS if commit.certain else _INFERRED_ORIGINS
    if origin in remarks:
        line.append(("  " + _(remarks[origin]), "dim"))
    return line


def baseline(changes: Changes) -> list[Span]:
    """Where the changes are, and what they are measured against."""
    facts = [changes.root, changes.branch]
    if changes.source == "host":
        facts.append(_("the host's record"))
    elif changes.base:
        facts.append(_("since {commit}").format(commit=changes.base[:7]))
    return [(one_line(fact), "dim") for fact in facts if fact]


def hunk_header(hunk: Hunk) -> str:
    """As in a unified diff, but with no numbers where the log gives none."""
    if hunk.old_start is None or hunk.new_start is None:
        return "@@"
    old = sum(not line.startswith("+") for line in hunk.lines)
    new = sum(not line.startswith("-") for line in hunk.lines)
    return f"@@ -{hunk.old_start},{old} +{hunk.new_start},{new} @@ {hunk.heading}".rstrip()


def hunk_lines(hunk: Hunk) -> Iterator[Line]:
    yield [(hunk_header(hunk), "accent")]
    for line in hunk.lines:
        yield [(line.removesuffix("\r"), _SIGNS.get(line[:1], ""))]
