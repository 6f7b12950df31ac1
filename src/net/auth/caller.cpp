#include "net/auth/caller.h"

#include <algorithm>

#include "base/error.h"

namespace ogham {
namespace {

bool covers(const std::vector<std::string>& patterns, std::string_view datasource) {
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    if (!pattern.ends_with('*')) return pattern == datasource;
    return datasource.starts_with(pattern.substr(0, pattern.size() - 1));
  });
}

void check_right(const Caller& caller, bool has_it, std::string_view right) {
  if (has_it || caller.rights.admin) return;
  fail(ErrorKind::kForbidden, "User {} needs a role with the right \"{}\" for this.", caller.name,
       right);
}

}  // namespace

void Rights::add(const Rights& more) {
  read.append_range(more.read);
  write.append_range(more.write);
  external |= more.external;
  monitor |= more.monitor;
  admin |= more.admin;
}

bool Caller::may_read(std::string_view datasource) const {
  return may_write(datasource) || covers(rights.read, datasource);
}

bool Caller::may_write(std::string_view datasource) const {
  return rights.admin || covers(rights.write, datasource);
}

void Caller::check_read(std::string_view datasource) const {
  if (may_read(datasource)) return;
  fail(ErrorKind::kForbidden, "User {} may not read the datasource {}.", name, datasource);
}

void Caller::check_write(std::string_view datasource) const {
  if (may_write(datasource)) return;
  fail(ErrorKind::kForbidden, "User {} may not write the datasource {}.", name, datasource);
}

void Caller::check_writes_any() const {
  check_right(*this, !rights.write.empty(), "write");
}

void Caller::check_external() const {
  check_right(*this, rights.external, "external");
}

void Caller::check_monitor() const {
  check_right(*this, rights.monitor, "monitor");
}

void Caller::check_admin() const {
  check_right(*this, false, "admin");
}

}  // namespace ogham
