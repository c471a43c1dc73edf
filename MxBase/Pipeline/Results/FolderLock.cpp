#include "MxBase/Pipeline/Results/FolderLock.h"

#include <dirent.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <map>
#include <mutex>

#include "MxBase/Core/Fail.h"

namespace MxBase {

// The lock is on the folder itself, so it leaves no file behind and ends with the process, however that ends.
std::shared_ptr<void> LockFolder(const std::filesystem::path& folder) {
  static std::mutex mutex;
  static std::map<std::pair<dev_t, ino_t>, std::weak_ptr<void>> held;
  std::error_code ignored;
  create_directories(folder / ".", ignored);
  DIR* opened = opendir((folder / ".").c_str());
  if (opened == nullptr) return nullptr;  // The first output reports that.
  std::shared_ptr<void> lock(opened, &closedir);
  struct stat status{};
  fstat(dirfd(opened), &status);

  const std::scoped_lock guard(mutex);
  std::erase_if(held, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<void>& own = held[{status.st_dev, status.st_ino}];
  if (std::shared_ptr<void> shared = own.lock()) return shared;
  // Some network file systems lock no folders, and fail in another way.
  if (flock(dirfd(opened), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    Fail(ErrorCode::Io, "another run is writing to '{}'; wait for it, or choose another output folder",
         folder.string());
  own = lock;
  return lock;
}

}  // namespace MxBase
