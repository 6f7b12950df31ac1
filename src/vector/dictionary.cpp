#include "vector/dictionary.h"

#include <utility>

namespace ogham {
namespace {

class VectorDictionary final : public Dictionary {
 public:
  explicit VectorDictionary(Vector entries) : entries_(std::move(entries)) {}

  Type type() const override { return entries_.type(); }
  std::size_t size() const override { return entries_.size(); }
  bool has_distinct_entries() const override { return false; }
  Vector decode(Rows ids) const override { return entries_.take(ids); }

 private:
  Vector entries_;
};

}  // namespace

std::shared_ptr<const Dictionary> make_dictionary(Vector entries) {
  return std::make_shared<const VectorDictionary>(std::move(entries));
}

bool starts_with_null(const Dictionary& dictionary) {
  return dictionary.size() > 0 && is_null(dictionary.decode(Rows::range(0, 1)).value_at(0));
}

}  // namespace ogham
