#pragma once

#include <memory>
#include <string>

namespace ogham {

/// Reads lines from the terminal, with editing, and a history kept in ~/.ogham_history.
class LineEditor {
 public:
  struct Input {
    std::string line;
    bool interrupted = false;  // By Ctrl-C.
    bool ended = false;        // By Ctrl-D.
  };

  LineEditor();
  ~LineEditor();

  Input read(std::string prompt);
  void remember(const std::string& entry);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ogham
