#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <string>

#include "exec/dispatcher.h"
#include "exec/stream.h"
#include "plan/fragment.h"
#include "plan/plan.h"

namespace ogham {

/// What one operator did, for EXPLAIN ANALYZE, above those that it read from.
class Profile {
 public:
  /// A new input of this operator, which lives as long as this does.
  Profile& add_input(std::string name, std::string detail);
  /// The same for the operator that runs the top step of `plan`.
  Profile& add_input(const Plan& plan);
  /// The same for the reader of a fragment, whose own steps are reported below it.
  Profile& add_input(Fragment fragment, std::shared_ptr<Gather> gather);

  /// Counts the rows and time of the operator's output. This must outlive the stream.
  Stream measure(Stream output);

  /// A row for each operator below this one, with the fields of analyze().
  Batch report() const;

 private:
  class Report;

  void add_to(Report& report, int depth) const;
  void add_fragment_to(Report& report, int depth) const;

  std::string name_;
  std::string detail_;
  std::uint64_t rows_ = 0;
  std::uint64_t nanos_ = 0;  // Its inputs' included.
  std::list<Profile> inputs_;
  Fragment fragment_;
  std::shared_ptr<Gather> gather_;
};

}  // namespace ogham
