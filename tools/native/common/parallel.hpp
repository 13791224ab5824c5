// Loops over several threads. The first exception stops the rest and is rethrown to the caller.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace freshmt {

// Calls work(task, worker) for every task, starting them in order. Workers count from 0.
template <class Work>
void parallel_for(size_t tasks, size_t threads, Work work) {
  std::atomic<size_t> next{0};
  std::mutex mutex;
  std::exception_ptr failure;
  const auto run = [&](size_t worker) {
    try {
      for (size_t task; (task = next++) < tasks;) work(task, worker);
    } catch (...) {
      next = tasks;
      const std::lock_guard lock(mutex);
      if (!failure) failure = std::current_exception();
    }
  };
  std::vector<std::thread> others;
  try {
    while (others.size() + 1 < std::min(threads, tasks))
      others.emplace_back(run, others.size() + 1);
  } catch (const std::system_error&) {
    // The system allows no more threads; those that started do all the work.
  }
  run(0);
  for (std::thread& thread : others) thread.join();
  if (failure) std::rethrow_exception(failure);
}

// Calls consume(produce(task)) in task order, with few results waiting at any time.
template <class Produce, class Consume>
void parallel_in_order(size_t tasks, size_t threads, Produce produce, Consume consume) {
  std::map<size_t, decltype(produce(0))> waiting;
  size_t due = 0;
  bool failed = false;
  std::mutex mutex;
  std::condition_variable progress;
  parallel_for(tasks, threads, [&](size_t task, size_t) {
    try {
      std::unique_lock lock(mutex);
      progress.wait(lock, [&] { return failed || task < due + 8 * threads; });
      if (failed) return;
      lock.unlock();
      auto result = produce(task);
      lock.lock();
      waiting.emplace(task, std::move(result));
      for (; !waiting.empty() && waiting.begin()->first == due; ++due) {
        consume(waiting.extract(waiting.begin()).mapped());
      }
      progress.notify_all();
    } catch (...) {
      const std::lock_guard lock(mutex);
      failed = true;
      progress.notify_all();
      throw;
    }
  });
}

}  // namespace freshmt
