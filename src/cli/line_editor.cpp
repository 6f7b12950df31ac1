#include "cli/line_editor.h"

#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include <histedit.h>

namespace ogham {
namespace {

constexpr int kHistoryEntries = 1000;

}  // namespace

struct LineEditor::State {
  std::unique_ptr<History, decltype(&history_end)> entries{history_init(), history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor{el_init("ogham", stdin, stdout, stderr),
                                                      el_end};
  HistEvent event{};
  std::string history_path;
  std::string prompt;

  static char* prompt_of(EditLine* editor) {
    State* state = nullptr;
    el_get(editor, EL_CLIENTDATA, &state);
    return state->prompt.data();
  }
};

LineEditor::LineEditor() {
  std::setlocale(LC_CTYPE, "C.UTF-8");  // In any other locale libedit drops what it cannot decode.
  state_ = std::make_unique<State>();
  History* entries = state_->entries.get();
  history(entries, &state_->event, H_SETSIZE, kHistoryEntries);
  history(entries, &state_->event, H_SETUNIQUE, 1);
  if (const char* home = std::getenv("HOME")) {
    state_->history_path = std::string(home) + "/.ogham_history";
    history(entries, &state_->event, H_LOAD, state_->history_path.c_str());
  }

  EditLine* editor = state_->editor.get();
  el_set(editor, EL_CLIENTDATA, state_.get());
  el_set(editor, EL_PROMPT, State::prompt_of);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_HIST, history, entries);
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);

  // Without SA_RESTART, Ctrl-C makes the read fail instead of ending the program.
  struct sigaction action{};
  action.sa_handler = [](int) {};
  ::sigaction(SIGINT, &action, nullptr);
}

LineEditor::~LineEditor() = default;

LineEditor::Input LineEditor::read(std::string prompt) {
  state_->prompt = std::move(prompt);
  int size = 0;
  const char* typed = el_gets(state_->editor.get(), &size);
  if (typed == nullptr) {
    const bool interrupted = size < 0 && errno == EINTR;
    std::puts("");
    return {.interrupted = interrupted, .ended = !interrupted};
  }
  std::string line = typed;
  if (line.ends_with('\n')) line.pop_back();
  return {.line = std::move(line)};
}

void LineEditor::remember(const std::string& entry) {
  history(state_->entries.get(), &state_->event, H_ENTER, entry.c_str());
  history(state_->entries.get(), &state_->event, H_SAVE, state_->history_path.c_str());
}

}  // namespace ogham
