"""Tries a fix on a copy in memory, and shows the tokens before and after."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QSyntaxHighlighter, QTextDocument
from PySide6.QtWidgets import QDialog, QWidget

from tokviz.engine.common.errors import TokvizError
from tokviz.engine.compare.alignment import changed_parts
from tokviz.engine.doctor.findings import Finding
from tokviz.engine.doctor.fixes import FixTrial, try_fix
from tokviz.ui.editor.exact_text import ExactField
from tokviz.ui.jobs.jobs import Job
from tokviz.ui.state.theme import Theme
from tokviz.ui.state.workspace import Workspace
from tokviz.ui.views.shared.turns import TurnsView, legend
from tokviz.ui.widgets.controls import button
from tokviz.ui.widgets.layout import Card, column, row
from tokviz.ui.widgets.plain import label, restyle


class DiffColours(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument, theme: Theme) -> None:
        super().__init__(document)
        self._theme = theme

    def highlightBlock(self, text: str) -> None:
        is_heading = text.startswith(("+++", "---", "@@"))
        colour = "muted" if is_heading else {"+": "good", "-": "error"}.get(text[:1])
        if colour:
            self.setFormat(0, self.currentBlock().length(), self._theme.look.colour(colour))


class FixDialog(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, finding: Finding) -> None:
        super().__init__(parent)
        self.setWindowTitle("Try the fix")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace = workspace
        self._tokenizer = workspace.diagnosis.tokenizer
        self._prompt = workspace.diagnosis.prompt()
        self.trial: FixTrial | None = None
        self._rule = finding.rule
        self._on_example = finding.example is not None
        self.before, self.after = TurnsView(workspace.theme), TurnsView(workspace.theme)
        self.key, self.verdict = label(role="muted", wraps=True), label("Trying it…", wraps=True)
        self.diff = ExactField(workspace.theme, "Changes to the files")
        self.diff.setReadOnly(True)
        self.diff.hide()
        DiffColours(self.diff.document(), workspace.theme)
        self.keep = button("Keep the fix", self._keep, "primary")
        self.save = button("Keep it, and save the copy…", lambda: self._keep(save=True))
        self.keep.setEnabled(False)
        self.save.hide()
        self._card = Card(
            f"{finding.title[0].upper()}{finding.title[1:]}",
            label(finding.fix.replace("`", ""), wraps=True),
            self.before,
            self.after,
            self.key,
            self.diff,
        )
        buttons = row(
            label("Your files are never changed.", "muted"),
            None,
            button("Close", self.reject),
            self.save,
            self.keep,
        )
        self.setLayout(column(self._card, self.verdict, buttons, spacing=10, margin=10))
        self.resize(860, 600)
        slot = workspace.jobs.slot_for_long_jobs()
        self.finished.connect(lambda: slot.cancel())
        slot.run(Job(try_fix, (self._tokenizer, self._prompt, finding), self._show, self._fail))

    def _show(self, trial: FixTrial) -> None:
        self.trial = trial
        before = "Before, on an example" if self._on_example else "Before"
        self.before.show_input(self._tokenizer, trial.before, title=before)
        self.after.show_input(trial.tokenizer or self._tokenizer, trial.after, title="After")
        changed = changed_parts(trial.before.ids.tolist(), trial.after.ids.tolist())
        for strip, tokens in zip((self.before, self.after), changed, strict=True):
            strip.canvas.set_selection(tokens, reveal=True)
        self.key.setText(legend(trial.before, trial.after))
        outcome = "The finding is gone." if trial.cured else "The finding is still there."
        sentences = [outcome, *([] if any(changed) else ["The ids stay the same."]), *trial.notes]
        if trial.files:
            self.diff.show_text(trial.files.diff)
            self.diff.show()
            # With the same ids, the files hold all that there is to see.
            shares = {self.before: 1, self.after: 1, self.diff: 1 if any(changed) else 3}
            for part, share in shares.items():
                self._card.body.setStretchFactor(part, share)
            sentences.append(trial.files.advice)
        self.verdict.setText(" ".join(sentences).replace("`", ""))
        restyle(self.verdict, "tone", "good" if trial.cured else "caution")
        self.keep.setEnabled(True)
        self.save.setVisible(trial.tokenizer is not None)

    def _fail(self, error: TokvizError) -> None:
        self.verdict.setText(str(error))
        restyle(self.verdict, "tone", "error")

    def _keep(self, *, save: bool = False) -> None:
        assert self.trial
        workspace, old, new = self._workspace, self._prompt, self.trial.prompt
        self.accept()
        workspace.notify(None)
        if new.text != old.text:
            workspace.rewrite_text(new.text + workspace.text[len(old.text) :])
        if new.chat:
            workspace.set_specials(new.options.specials)
            added = new.options.add_special_tokens
            workspace.options.specials.change(add_special_tokens_to_chat=added)
        else:
            workspace.set_encode_options(new.options)
        names = ("pair", "prompt_template", "chat", "completion")
        workspace.options.specials.change(
            **{n: getattr(new, n) for n in names if getattr(new, n) != getattr(old, n)}
        )
        if self.trial.tokenizer:
            copy = workspace.opened.edit(self.trial.tokenizer, f"Fix {self._rule}")
            if save:
                workspace.save_wanted.emit(copy.tokenizer)
