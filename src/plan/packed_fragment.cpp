#include "plan/packed_fragment.h"

#include <algorithm>
#include <utility>

#include "base/wire.h"

namespace ogham {
namespace {

void list_probes(std::span<Expr> exprs, std::vector<Expr*>& probes) {
  for (Expr& expr : exprs) {
    if (expr.kind == Expr::Kind::kProbe) probes.push_back(&expr);
    list_probes(expr.args, probes);
  }
}

std::vector<Expr*> probes_of(Fragment& fragment) {
  std::vector<Expr*> probes;
  for_each_expression(fragment, [&](Expr& expr) { list_probes({&expr, 1}, probes); });
  return probes;
}

}  // namespace

PackedFragment pack(Fragment fragment) {
  PackedFragment packed = {.fragment = std::move(fragment)};
  for (Expr* probe : probes_of(packed.fragment)) {
    const std::shared_ptr<const Batch> table = std::exchange(probe->table, nullptr);
    const auto known = std::ranges::find(packed.tables, table);
    packed.table_of_probe.push_back(known - packed.tables.begin());
    if (known == packed.tables.end()) packed.tables.push_back(table);
  }
  return packed;
}

Fragment unpack(PackedFragment packed) {
  const std::vector<Expr*> probes = probes_of(packed.fragment);
  if (probes.size() != packed.table_of_probe.size()) WireReader::fail_malformed();
  for (std::size_t i = 0; i < probes.size(); ++i) {
    const std::uint32_t table = packed.table_of_probe[i];
    if (table >= packed.tables.size() || !packed.tables[table]) WireReader::fail_malformed();
    probes[i]->table = packed.tables[table];
  }
  return std::move(packed.fragment);
}

}  // namespace ogham
