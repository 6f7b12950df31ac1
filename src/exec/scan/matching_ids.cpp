#include "exec/scan/matching_ids.h"

#include <algorithm>
#include <atomic>

#include "expr/conditionals.h"
#include "vector/kernels.h"

namespace ogham {
namespace {

/// The one id of `text`, or the empty range where it would be.
IdSet::Range find_equal(const StringDictionary& dictionary, const Expr& literal) {
  const auto& text = std::get<std::string>(literal.value);
  const std::uint32_t id = dictionary.lower_bound(text);
  const bool found = id < dictionary.size() &&
                     dictionary.decode(Rows::range(id, 1)).values<std::string_view>()[0] == text;
  return {.first = id, .end = found ? id + 1 : id};
}

IdSet search(const Expr& test, bool truth, const StringDictionary& dictionary) {
  const std::uint32_t first_string = dictionary.has_null() ? 1 : 0;
  IdSet ids(dictionary.size());
  if (test.is_call(functions::kIsNull)) {
    ids.add(0, first_string);
    return truth ? ids : ids.complement();
  }

  // NULL is neither TRUE nor FALSE, so it joins the ids that the complement leaves out.
  if (!truth) ids.add(0, first_string);
  std::vector<IdSet::Range> ranges;
  for (const Expr& literal : std::span(test.args).subspan(1)) {
    ranges.push_back(find_equal(dictionary, literal));
  }
  std::ranges::sort(ranges, {}, &IdSet::Range::first);
  for (const IdSet::Range equal : ranges) {
    if (test.is_call(functions::kLess)) {
      ids.add(first_string, equal.first);
    } else if (test.is_call(functions::kLessOrEqual)) {
      ids.add(first_string, equal.end);
    } else if (test.is_call(functions::kGreater)) {
      ids.add(equal.end, ids.id_count());
    } else if (test.is_call(functions::kGreaterOrEqual)) {
      ids.add(equal.first, ids.id_count());
    } else {
      ids.add(equal.first, equal.end);
    }
  }
  return truth ? ids : ids.complement();
}

IdSet flagged_ids(std::span<const std::uint8_t> flags) {
  IdSet ids(flags.size());
  for (const std::uint32_t id : list_flags(flags, 1)) ids.add(id, id + 1);
  return ids;
}

std::optional<IdSet> test_every_entry(const ColumnFunction& test, bool truth,
                                      const Dictionary& dictionary, const QueryContext& context) {
  constexpr std::size_t kTaskEntries = 16 * kBatchRows;
  std::vector<std::uint8_t> passes(dictionary.size());
  std::atomic<bool> failed = false;
  const std::size_t tasks = (passes.size() + kTaskEntries - 1) / kTaskEntries;
  context.workers.run(tasks, [&](std::size_t task, std::size_t /*worker*/) {
    const std::size_t end = std::min((task + 1) * kTaskEntries, passes.size());
    for (std::size_t first = task * kTaskEntries; first < end && !failed; first += kBatchRows) {
      context.cancellation.check();
      const std::optional<Vector> results =
          test.try_apply(dictionary.decode(Rows::range(first, std::min(kBatchRows, end - first))));
      if (results) std::ranges::copy(flag_truth(*results, truth), &passes[first]);
      if (!results) failed = true;
    }
  });
  if (failed) return std::nullopt;
  return flagged_ids(passes);
}

}  // namespace

std::optional<IdSet> matching_ids(const Condition& test, const StringDictionary& dictionary,
                                  std::uint64_t expected_rows, StringFunctions& functions,
                                  const QueryContext& context) {
  // A search costs about as much as testing this many entries in a row.
  constexpr std::size_t kEntriesPerSearch = 16;
  const Expr& expr = test.test->expr();
  if (test.is_direct && expr.args.size() <= 2 + (dictionary.size() / kEntriesPerSearch)) {
    return search(expr, test.truth, dictionary);
  }
  // Entries decode about four times faster in a row than scattered.
  const bool is_worth_it = test.is_direct || dictionary.size() <= 4 * expected_rows ||
                           context.index_use == IndexUse::kAlways;
  if (!is_worth_it) return std::nullopt;
  const ColumnFunction& function = *test.test->as_string_function();
  if (const std::optional<Vector> results = functions.through_shared_ids(function, dictionary)) {
    return flagged_ids(flag_truth(*results, test.truth));
  }
  return test_every_entry(function, test.truth, dictionary, context);
}

}  // namespace ogham
