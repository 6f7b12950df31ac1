#include <atomic>
#include <thread>
#include <utility>

#include "roles/peon/launchers.h"
#include "roles/peon/peon.h"

namespace ogham {
namespace {

class ThreadPeon final : public RunningTask {
 public:
  ThreadPeon(PeonResources resources, TaskPlace place, std::function<void()> on_exit)
      : peon_(std::move(resources), std::move(place)),
        thread_([this, on_exit = std::move(on_exit)] {
          error_ = peon_.run();
          exited_ = true;
          on_exit();
        }) {}

  ~ThreadPeon() override {
    peon_.cancel();
    thread_.join();
  }

  void cancel() override { peon_.cancel(); }
  bool has_exited() const override { return exited_; }
  std::string error() const override { return error_; }
  std::string report_json() const override { return peon_.report_json(); }

 private:
  Peon peon_;
  std::string error_;
  std::atomic<bool> exited_ = false;
  std::thread thread_;
};

}  // namespace

TaskLauncher thread_peons(PeonResources resources) {
  return [resources = std::move(resources)](const TaskPlace& place, std::function<void()> on_exit) {
    return std::make_unique<ThreadPeon>(resources, place, std::move(on_exit));
  };
}

}  // namespace ogham
