# Tints pictures with the kernel of Sepia.c. The build puts this file beside the module:
#   mxpipe run build/bin/sepia.yaml -i PICTURE
version: 1
stages:
  - {type: op, op: convert_color, to: bgr}
  - {type: op, op: kernel, module: ./libsepia.so, function: sepia, arguments: [0.8]}
  - {type: write_images, path: "{source}/{frame:06}.png"}
