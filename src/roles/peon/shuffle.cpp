#include "roles/peon/shuffle.h"

#include <fmt/format.h>

#include "backends/storage/local_files.h"
#include "base/hash.h"
#include "base/random_id.h"
#include "protocol/message.h"

namespace ogham {

Shuffle::Shuffle(const TaskContext& context, std::string_view group)
    : context_(context), prefix_(shuffle_prefix(group)) {}

std::string Shuffle::put(const std::string& path) {
  const std::string& key = runs_.emplace_back(fmt::format("{}{}.run", prefix_, random_id()));
  context_.storage.put(key, path);
  remove_path(path);
  return key;
}

void Shuffle::take(const std::string& name, const std::string& path) {
  context_.storage.fetch(name, path);
}

void Shuffle::put_step(const std::string& subtask, const Step& step) {
  write(key_of(subtask, ".step"), encode_message(step));
}

Step Shuffle::step_of(const std::string& subtask) {
  return decode_message<Step>(read(key_of(subtask, ".step")));
}

void Shuffle::put_outcome(const SubtaskOutcome& outcome) {
  write(key_of(outcome.subtask, kOutcomeSuffix), encode_message(outcome));
}

SubtaskOutcome Shuffle::outcome_of(const std::string& subtask) {
  return decode_message<SubtaskOutcome>(read(key_of(subtask, kOutcomeSuffix)));
}

void Shuffle::put_refusal(const std::string& subtask, const TaskTotals& totals) {
  write(key_of(subtask, ".refusal"), encode_message(totals));
}

std::optional<TaskTotals> Shuffle::refusal_of(const std::string& subtask) {
  try {
    return decode_message<TaskTotals>(read(key_of(subtask, ".refusal")));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
    return std::nullopt;
  }
}

void Shuffle::discard() {
  for (const std::string& key : runs_) context_.storage.remove(key);
}

std::string Shuffle::key_of(const std::string& subtask, std::string_view suffix) const {
  return fmt::format("{}{:016x}{}", prefix_, hash_bytes(subtask), suffix);
}

void Shuffle::write(const std::string& key, std::string_view bytes) {
  put_checked(context_.storage, key, bytes, context_.place.scratch_folder);
}

std::string Shuffle::read(const std::string& key) {
  return fetch_checked(context_.storage, key, context_.place.scratch_folder);
}

}  // namespace ogham
