// libFuzzer's entry points, for every target.

#include <cstdint>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/hash.h"
#include "target.h"

/// In the place of the real one. Damage then gets past checksums, to the code behind them.
std::uint64_t ogham::hash_bytes(std::string_view /*bytes*/) {
  return 0;
}

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer's.

/// Adds the samples to the corpus, if the first argument is one.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  if (*count < 2 || !std::filesystem::is_directory((*arguments)[1])) return 0;
  const std::string corpus = (*arguments)[1];
  int number = 0;
  for (const std::string& sample : ogham::sample_inputs()) {
    std::ofstream(corpus + "/sample-" + std::to_string(++number)) << sample;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    ogham::consume({reinterpret_cast<const char*>(data), size});
  } catch (const ogham::Error& error) {
    if (error.kind() == ogham::ErrorKind::kInternal) throw;
  }
  return 0;
}

// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
