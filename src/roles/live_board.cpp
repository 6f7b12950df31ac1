#include "roles/live_board.h"

#include <algorithm>
#include <set>
#include <utility>

namespace ogham {

LiveBoard::Posting::Posting(LiveBoard& board, SequenceId sequence, LiveRows rows) : board_(board) {
  {
    auto shared = std::make_shared<const LiveRows>(std::move(rows));
    const std::scoped_lock lock(board_.mutex_);
    notice_ = board_.notices_.emplace(board_.notices_.end(), sequence, std::move(shared));
  }
  board_.announce();
}

LiveBoard::Posting::~Posting() {
  std::list<Notice> removed;  // Its rows are freed outside the lock.
  {
    const std::scoped_lock lock(board_.mutex_);
    removed.splice(removed.end(), board_.notices_, notice_);
  }
  board_.announce();
}

void LiveBoard::Posting::update(LiveRows rows) {
  auto shared = std::make_shared<const LiveRows>(std::move(rows));
  const std::scoped_lock lock(board_.mutex_);
  notice_->rows.swap(shared);
}

LiveBoard::LiveBoard(std::function<void(std::vector<SequenceId>)> announce)
    : announce_(std::move(announce)) {}

std::map<SequenceId, std::shared_ptr<const LiveRows>> LiveBoard::find(
    const std::vector<SequenceId>& sequences) const {
  std::map<SequenceId, std::shared_ptr<const LiveRows>> found;
  if (sequences.empty()) return found;
  const std::scoped_lock lock(mutex_);
  for (const auto& [sequence, rows] : notices_) {
    if (!std::ranges::contains(sequences, sequence)) continue;
    std::shared_ptr<const LiveRows>& best = found[sequence];
    if (!best || rows->stage > best->stage) best = rows;
  }
  return found;
}

void LiveBoard::announce() {
  const std::scoped_lock one_at_a_time(announcing_mutex_);
  std::set<SequenceId> sequences;
  {
    const std::scoped_lock lock(mutex_);
    for (const Notice& notice : notices_) sequences.insert(notice.sequence);
  }
  announce_({sequences.begin(), sequences.end()});
}

}  // namespace ogham
