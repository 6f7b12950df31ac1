#include "expr/probe.h"

#include <algorithm>

#include "base/error.h"
#include "vector/key_table.h"
#include "vector/vector_builder.h"

namespace ogham {

bool has_probe(const Expr& expr) {
  return expr.kind == Expr::Kind::kProbe || std::ranges::any_of(expr.args, has_probe);
}

Kernel make_probe_kernel(const Expr& probe) {
  const Batch& table = *probe.table;
  std::vector<Type> key_types;
  key_types.reserve(probe.args.size());
  for (const Expr& key : probe.args) key_types.push_back(key.type);

  // Distinct keys are numbered in row order.
  auto keys = std::make_shared<KeyTable>(key_types);
  std::vector<std::uint32_t> numbers(table.rows);
  keys->insert(table.columns, numbers);
  ensure(keys->size() == table.rows, "the keys of a probed table repeat");

  VectorBuilder values(probe.type);
  values.append_rows(table.columns[probe.column]);
  values.append_null();  // What a missing key finds.

  return [keys = std::move(keys), values = values.finish()](std::span<const Vector> args,
                                                            std::size_t rows) {
    std::vector<std::uint32_t> found(rows);
    keys->find(args, found);
    for (std::uint32_t& row : found) row = std::min(row, static_cast<std::uint32_t>(keys->size()));
    return values.take(Rows::list(found));
  };
}

void check_join_key(const Vector& key) {
  if (!key.is_multi_value()) return;
  fail(ErrorKind::kUnsupported,
       "A join key cannot be a multi-value string. Group by it in a subquery, and join that.");
}

}  // namespace ogham
