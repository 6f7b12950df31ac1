#include "base/worker_pool.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/stopwatch.h"

namespace ogham {
namespace {

/// Waking a thread takes longer than many of the pauses within a query, so one that runs out of
/// work stays awake a moment. It gives way to any other that can run.
template <typename IsOver>
void linger(std::unique_lock<std::mutex>& lock, const IsOver& is_over) {
  constexpr std::uint64_t kLingerNanos = 100'000;
  if (is_over()) return;
  lock.unlock();
  for (const Stopwatch waited; !is_over() && waited.nanos() < kLingerNanos;) {
    std::this_thread::yield();
  }
  lock.lock();
}

}  // namespace

class WorkerPool::Scheduler {
 public:
  explicit Scheduler(std::size_t threads) {
    // Worker 0 of each job is its caller, so a small job waits for no thread to wake.
    for (std::size_t worker = 1; worker < threads; ++worker) {
      helpers_.emplace_back([this, worker] { help(worker); });
    }
  }

  ~Scheduler() {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    job_added_.notify_all();
  }

  std::size_t threads() const { return helpers_.size() + 1; }

  void run(std::size_t count, const Task& task) {
    Job job{.task = task, .count = count};
    std::unique_lock lock(mutex_);
    open_jobs_.push_back(&job);
    has_open_jobs_ = true;
    job_added_.notify_all();
    while (job.next < job.count) run_next_task(job, 0, lock);
    linger(lock, [&] { return job.running == 0; });
    job.drained.wait(lock, [&] { return job.running == 0; });
    if (job.failure) std::rethrow_exception(job.failure);
  }

 private:
  struct Job {
    const Task& task;
    std::size_t count;
    std::size_t next = 0;
    std::atomic<std::size_t> running = 0;
    std::exception_ptr failure;
    std::condition_variable drained;
  };

  void help(std::size_t worker) {
    std::unique_lock lock(mutex_);
    while (true) {
      linger(lock, [this] { return has_open_jobs_.load(); });
      job_added_.wait(lock, [this] { return stopping_ || !open_jobs_.empty(); });
      if (stopping_) return;
      run_next_task(*open_jobs_.back(), worker, lock);
    }
  }

  void run_next_task(Job& job, std::size_t worker, std::unique_lock<std::mutex>& lock) {
    const std::size_t index = job.next++;
    if (job.next == job.count) close(job);
    ++job.running;

    lock.unlock();
    std::exception_ptr failure;
    try {
      job.task(index, worker);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();

    if (failure && !job.failure) {
      job.failure = failure;
      close(job);
    }
    if (--job.running == 0) job.drained.notify_one();
  }

  void close(Job& job) {
    job.next = job.count;
    std::erase(open_jobs_, &job);
    has_open_jobs_ = !open_jobs_.empty();
  }

  std::mutex mutex_;
  std::condition_variable job_added_;
  std::vector<Job*> open_jobs_;  // Those with tasks not yet started, oldest first.
  std::atomic<bool> has_open_jobs_ = false;
  bool stopping_ = false;
  std::vector<std::jthread> helpers_;  // Last, so that they are joined first.
};

WorkerPool::WorkerPool(std::size_t threads) : scheduler_(std::make_unique<Scheduler>(threads)) {}

WorkerPool::~WorkerPool() = default;

std::size_t WorkerPool::threads() const {
  return scheduler_->threads();
}

void WorkerPool::run(std::size_t count, const Task& task) {
  if (count == 1) task(0, 0);
  if (count > 1) scheduler_->run(count, task);
}

}  // namespace ogham
