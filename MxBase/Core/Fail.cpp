#include "MxBase/Core/Fail.h"

#include <cerrno>
#include <new>
#include <system_error>

namespace MxBase {

Error CurrentError() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::OutOfMemory, "out of memory"};
  } catch (const std::system_error& error) {
    return {ErrorCode::Io, error.what()};
  } catch (const std::exception& error) {
    return {ErrorCode::Internal, error.what()};
  } catch (...) {
    return {ErrorCode::Internal, "an exception that is not a std::exception"};
  }
}

std::string SystemErrorText() {
  return std::generic_category().message(errno);
}

}  // namespace MxBase
