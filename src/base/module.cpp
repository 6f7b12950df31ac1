#include "base/module.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include "base/error.h"

namespace ogham {

void* find_in_module(std::string_view library, const char* function, std::string_view feature) {
  void* module = dlopen(fmt::format("$ORIGIN/{}", library).c_str(), RTLD_NOW);
  void* entry = module == nullptr ? nullptr : dlsym(module, function);
  if (entry != nullptr) return entry;
  fail(ErrorKind::kUnsupported, "{} needs {}, from the same build, beside the program: {}.",
       feature, library, dlerror());
}

}  // namespace ogham
