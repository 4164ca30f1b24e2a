//! Share buffers and textures between OpenCL and OpenGL.
