#include "backends/under_test.h"

namespace ogham {

Opener<std::unique_ptr<SqlConnection>> new_database() {
  return [path = new_path()] { return open_sqlite(path); };
}

Opener<std::shared_ptr<Coordination>> new_coordination() {
  return [only = std::shared_ptr(make_in_process_coordination())] { return only; };
}

Opener<std::unique_ptr<DeepStorage>> new_deep_storage() {
  return [root = new_path()] { return open_folder_storage(root, FolderTransfer::kLink); };
}

std::unique_ptr<ResultCache> new_cache() {
  return make_memory_cache(std::size_t{64} << 20);
}

}  // namespace ogham
