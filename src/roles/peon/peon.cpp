#include "roles/peon/peon.h"

#include <atomic>
#include <thread>
#include <utility>

#include "backends/storage/local_files.h"
#include "ingest/batch_task.h"
#include "net/error_reply.h"
#include "roles/log.h"
#include "roles/peon/task_output.h"

namespace ogham {
namespace {

class Peon final : public RunningTask {
 public:
  Peon(PeonResources resources, std::string task_id, std::function<void()> on_exit)
      : resources_(std::move(resources)),
        task_id_(std::move(task_id)),
        thread_([this, on_exit = std::move(on_exit)] {
          run();
          exited_ = true;
          on_exit();
        }) {}

  ~Peon() override {
    cancellation_.cancel();
    thread_.join();
  }

  void cancel() override { cancellation_.cancel(); }
  bool has_exited() const override { return exited_; }
  std::string error() const override { return error_; }
  std::string report_json() const override { return progress_.report_json(task_id_); }

 private:
  void run() {
    TaskOutput output(task_id_, resources_.transport, resources_.storage, progress_);
    try {
      ingest(output);
    } catch (const std::exception& exception) {
      // A task that a user stops has failed already, with words of its own.
      const Error error = as_error(exception);
      error_ = error.kind() == ErrorKind::kCancelled ? kTaskInterrupted : error.what();
      clean_up(output);
    }
  }

  void ingest(TaskOutput& output) {
    const auto spec = std::get<std::string>(
        resources_.transport.call_overlord({.task_id = task_id_, .request = FetchSpec()}));
    const ScratchFolder scratch(resources_.scratch_folder);
    const TaskEnvironment environment = {
        .pool = resources_.pool,
        .memory = resources_.memory,
        .cancellation = cancellation_,
        .scratch_folder = scratch.path(),
        .read_roots = resources_.read_roots,
        .open_upload = [this](const std::string& id) { return resources_.uploads.open(id); },
        .allocator = output,
        .publisher = output};
    run_batch_task(spec, environment, progress_);
  }

  void clean_up(TaskOutput& output) {
    try {
      output.discard();
      resources_.transport.call_overlord(
          {.task_id = task_id_, .request = SaveReport{report_json()}});
    } catch (const std::exception& error) {
      log_warning("Cannot clean up after task {}: {}", task_id_, error.what());
    }
  }

  PeonResources resources_;
  std::string task_id_;
  Cancellation cancellation_;
  TaskProgress progress_;
  std::string error_;
  std::atomic<bool> exited_ = false;
  std::thread thread_;
};

}  // namespace

TaskLauncher thread_peons(PeonResources resources) {
  return [resources = std::move(resources)](const std::string& task_id,
                                            std::function<void()> on_exit) {
    return std::make_unique<Peon>(resources, task_id, std::move(on_exit));
  };
}

}  // namespace ogham
