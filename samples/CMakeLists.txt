add_executable(detect_objects DetectObjects.cpp)
target_link_libraries(detect_objects PRIVATE MxBase::MxBase)

add_executable(single_operator SingleOperator.cpp)
target_link_libraries(single_operator PRIVATE MxBase::MxBase)

add_executable(push_frames PushFrames.cpp)
target_link_libraries(push_frames PRIVATE MxBase::MxBase)

add_executable(cascade Cascade.cpp)
target_link_libraries(cascade PRIVATE MxBase::MxBase)

add_executable(tiling Tiling.cpp)
target_link_libraries(tiling PRIVATE MxBase::MxBase)

add_executable(run_model RunModel.cpp)
target_link_libraries(run_model PRIVATE MxBase::MxBase)

add_executable(custom_stage CustomStage.cpp)
target_link_libraries(custom_stage PRIVATE MxBase::MxBase)

add_executable(custom_decoder CustomDecoder.cpp)
target_link_libraries(custom_decoder PRIVATE MxBase::MxBase)

add_library(nearness MODULE Plugin.cpp)
target_link_libraries(nearness PRIVATE MxBase::MxBase)
set_target_properties(nearness PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
configure_file(nearness.yaml "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/nearness.yaml" COPYONLY)

# A kernel module links with nothing.
add_library(sepia MODULE Sepia.c)
target_include_directories(sepia PRIVATE "${PROJECT_SOURCE_DIR}")
set_target_properties(sepia PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
configure_file(sepia.yaml "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/sepia.yaml" COPYONLY)
