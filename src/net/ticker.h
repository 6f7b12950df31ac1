#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace ogham {

/// Looks after requests whose own threads are busy, ten times a second and all from one thread: to
/// see whether a client has gone, say. A short request pays only for taking a lock. Thread-safe.
class Ticker {
 public:
  /// Has `tick` called for as long as it lives. That must neither block nor throw.
  class Subscription {
   public:
    Subscription(Ticker& ticker, std::function<void()> tick);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription();

   private:
    Ticker& ticker_;
    std::list<std::function<void()>>::iterator place_;
  };

  Ticker();

 private:
  void run(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any subscribed_;
  std::list<std::function<void()>> ticks_;
  bool asleep_ = false;
  std::jthread thread_;
};

}  // namespace ogham
