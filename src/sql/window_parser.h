#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sql/ast.h"
#include "sql/expression_parser.h"

namespace ogham {

/// Reads the windows of one SELECT, which may be named before they are defined.
class WindowParser {
 public:
  WindowParser(TokenStream& tokens, ExpressionParser& expressions)
      : tokens_(tokens), expressions_(expressions) {}

  /// Reads what follows OVER. The window is complete after resolve_names().
  std::shared_ptr<const ast::Window> over();
  /// Reads what follows WINDOW.
  void definitions();
  /// Once the SELECT has been read.
  void resolve_names();

 private:
  /// A window that may add to a named one.
  struct Draft {
    std::shared_ptr<ast::Window> window = std::make_shared<ast::Window>();
    std::string base;
    TextPosition position;
  };

  Draft specification();
  WindowFrame frame(bool counts_rows);
  std::optional<std::int64_t> bound(bool counts_rows, std::string_view unbounded_side);
  void resolve(const Draft& draft) const;

  TokenStream& tokens_;
  ExpressionParser& expressions_;
  std::vector<Draft> drafts_;
  std::map<std::string, std::shared_ptr<const ast::Window>> named_;
  int open_windows_ = 0;
};

}  // namespace ogham
