#include "cli/process_metrics.h"

#include <filesystem>
#include <fstream>
#include <iterator>

#include <sys/resource.h>
#include <unistd.h>

namespace ogham {
namespace {

double seconds_of(const timeval& time) {
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_usec) / 1e6);
}

void write_resident_memory(MetricsPage& page) {
  std::uint64_t mapped = 0;
  std::uint64_t resident = 0;
  std::uint64_t of_files = 0;
  if (!(std::ifstream("/proc/self/statm") >> mapped >> resident >> of_files)) return;
  const auto page_bytes = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  page.gauge({"process_resident_memory_bytes", "Resident memory, with mapped segments."},
             resident * page_bytes);
  page.gauge({"ogham_memory_anonymous_bytes", "Resident memory that no file backs."},
             (resident - of_files) * page_bytes);
}

void write_descriptors(MetricsPage& page) {
  std::error_code exhausted;
  const std::filesystem::directory_iterator open("/proc/self/fd", exhausted);
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  page.gauge({"process_max_fds", "The limit of open files."}, limit.rlim_cur);
  page.gauge({"process_open_fds", "Open files."},
             exhausted ? limit.rlim_cur : std::distance(open, {}));
}

}  // namespace

void write_process_metrics(const MemoryBudget& memory, Millis started_at, MetricsPage& page) {
  page.gauge({"ogham_build_info", "Always 1."}, 1, {{"version", OGHAM_VERSION}});
  page.gauge({"ogham_memory_limit_bytes", "server.memory."}, memory.limit_bytes());
  page.gauge({"ogham_memory_used_bytes", "What queries, tasks and live rows hold of it."},
             memory.used_bytes());
  page.gauge({"process_start_time_seconds", "When the process started."},
             static_cast<double>(started_at) / kMillisPerSecond);
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  page.counter({"process_cpu_seconds_total", "Processor time."},
               seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime));
  write_resident_memory(page);
  write_descriptors(page);
}

}  // namespace ogham
