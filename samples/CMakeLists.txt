add_executable(detect_objects DetectObjects.cpp)
target_link_libraries(detect_objects PRIVATE MxBase::MxBase)

add_executable(single_operator SingleOperator.cpp)
target_link_libraries(single_operator PRIVATE MxBase::MxBase)

add_executable(push_frames PushFrames.cpp)
target_link_libraries(push_frames PRIVATE MxBase::MxBase)
