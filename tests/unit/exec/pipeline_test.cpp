#include "exec/pipeline.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "vectors.h"

namespace ogham {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::int64_t kBatches = 500;

Batch holding(std::int64_t number) {
  return {.columns = {vector_of(kLongType, {number})}, .rows = 1};
}

std::int64_t number_in(const Batch& batch) {
  return batch.columns[0].values<std::int64_t>()[0];
}

Batches count_up() {
  for (std::int64_t number = 0; number < kBatches; ++number) co_yield holding(number);
}

/// Makes none, a few, or more than a worker holds at once.
Batches repeat(Batch rows, std::size_t /*worker*/) {
  for (std::int64_t copy = 0; copy < number_in(rows) % 30; ++copy) co_yield rows;
}

Batches negate(Batch rows, std::size_t /*worker*/) {
  co_yield holding(-number_in(rows));
}

Batches refuse_from_300(Batch rows, std::size_t /*worker*/) {
  if (number_in(rows) >= 300) fail(ErrorKind::kInvalidInput, "Refused {}.", number_in(rows));
  co_yield rows;
}

class Pipelines : public testing::TestWithParam<std::size_t> {
 protected:
  WorkerPool workers_{GetParam()};
  MemoryBudget memory_{std::size_t{1} << 40, "the test's memory"};
  Cancellation cancellation_;
  QueryContext context_ = {.workers = workers_, .memory = memory_, .cancellation = cancellation_};
};

TEST_P(Pipelines, KeepTheOrderOfTheirInput) {
  std::vector<Values> expected;
  for (std::int64_t number = 0; number < kBatches; ++number) {
    expected.insert(expected.end(), number % 30, {-number});
  }
  Stream rows = with_stage(stream_of(count_up()), {.apply = repeat}, context_);
  rows = with_stage(std::move(rows), {.apply = negate}, context_);
  EXPECT_EQ(rows_of(*rows), expected);
}

TEST_P(Pipelines, RaiseAnErrorOnlyInItsTurn) {
  const Stream rows = with_stage(stream_of(count_up()), {.apply = refuse_from_300}, context_);
  for (std::int64_t number = 0; number < 300; ++number) {
    ASSERT_EQ(number_in(rows->next().value_or(holding(-1))), number);
  }
  EXPECT_THAT([&] { rows->next(); }, ThrowsMessage<Error>(HasSubstr("Refused 300.")));
}

INSTANTIATE_TEST_SUITE_P(Threads, Pipelines, testing::Values(1, 4));

}  // namespace
}  // namespace ogham
