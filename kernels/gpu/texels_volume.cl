// Writing a shared 3D texture directly. It is optional in OpenCL, and a device that lacks it
// refuses the whole program, so there texels_buffer.cl takes this file's place.
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

#define TARGET write_only image3d_t

void store_halves(TARGET target, int4 place, uint index, float4 value) {
    write_imagef(target, place, value);
}
