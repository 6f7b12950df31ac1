#include "base/limits.h"

namespace ogham {
namespace {

constinit Limits in_force;

}  // namespace

const Limits& limits() {
  return in_force;
}

void set_limits(const Limits& chosen) {
  in_force = chosen;
}

}  // namespace ogham
