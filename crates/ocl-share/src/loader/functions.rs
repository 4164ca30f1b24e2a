//! Every OpenCL function that `ocl` can link against, by its machine-level signature.
//!
//! The arguments pass through untouched, so only their sizes matter here.

use super::{Ptr, counted, creating, returning_status};

returning_status! {
    clGetPlatformIDs(a: u32, b: Ptr, c: Ptr);
    clGetPlatformInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr);
    clGetDeviceIDs(a: Ptr, b: u64, c: u32, d: Ptr, e: Ptr);
    clGetDeviceInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr);
    clCreateSubDevices(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr);
    clSetDefaultDeviceCommandQueue(a: Ptr, b: Ptr, c: Ptr);
    clGetDeviceAndHostTimer(a: Ptr, b: Ptr, c: Ptr);
    clGetHostTimer(a: Ptr, b: Ptr);
    clGetContextInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr);
    clGetCommandQueueInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr);
    clGetSupportedImageFormats(a: Ptr, b: u64, c: u32, d: u32, e: Ptr, f: Ptr);
    clGetMemObjectInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr);
    clGetImageInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr);
    clGetPipeInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr);
    clSetMemObjectDestructorCallback(a: Ptr, b: Ptr, c: Ptr);
    clGetSamplerInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr);
    clBuildProgram(a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, f: Ptr);
    clUnloadCompiler();
    clCompileProgram(a: Ptr, b: u32, c: Ptr, d: Ptr, e: u32, f: Ptr, g: Ptr, h: Ptr, i: Ptr);
    clGetProgramInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr);
    clGetProgramBuildInfo(a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: Ptr);
    clCreateKernelsInProgram(a: Ptr, b: u32, c: Ptr, d: Ptr);
    clSetKernelArg(a: Ptr, b: u32, c: usize, d: Ptr);
    clSetKernelArgSVMPointer(a: Ptr, b: u32, c: Ptr);
    clSetKernelExecInfo(a: Ptr, b: u32, c: usize, d: Ptr);
    clGetKernelInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr);
    clGetKernelArgInfo(a: Ptr, b: u32, c: u32, d: usize, e: Ptr, f: Ptr);
    clGetKernelWorkGroupInfo(a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: Ptr);
    clGetKernelSubGroupInfo(a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: usize, g: Ptr, h: Ptr);
    clWaitForEvents(a: u32, b: Ptr);
    clGetEventInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr);
    clSetUserEventStatus(a: Ptr, b: i32);
    clSetEventCallback(a: Ptr, b: i32, c: Ptr, d: Ptr);
    clGetEventProfilingInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr);
    clFlush(a: Ptr);
    clFinish(a: Ptr);
    clEnqueueReadBuffer(a: Ptr, b: Ptr, c: u32, d: usize, e: usize, f: Ptr, g: u32, h: Ptr, i: Ptr);
    clEnqueueReadBufferRect(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: Ptr, g: usize, h: usize,
        i: usize, j: usize, k: Ptr, l: u32, m: Ptr, n: Ptr);
    clEnqueueWriteBuffer(a: Ptr, b: Ptr, c: u32, d: usize, e: usize, f: Ptr, g: u32, h: Ptr,
        i: Ptr);
    clEnqueueWriteBufferRect(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: Ptr, g: usize, h: usize,
        i: usize, j: usize, k: Ptr, l: u32, m: Ptr, n: Ptr);
    clEnqueueFillBuffer(a: Ptr, b: Ptr, c: Ptr, d: usize, e: usize, f: usize, g: u32, h: Ptr,
        i: Ptr);
    clEnqueueCopyBuffer(a: Ptr, b: Ptr, c: Ptr, d: usize, e: usize, f: usize, g: u32, h: Ptr,
        i: Ptr);
    clEnqueueCopyBufferRect(a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: Ptr, g: usize, h: usize,
        i: usize, j: usize, k: u32, l: Ptr, m: Ptr);
    clEnqueueReadImage(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: usize, g: usize, h: Ptr, i: u32,
        j: Ptr, k: Ptr);
    clEnqueueWriteImage(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: usize, g: usize, h: Ptr, i: u32,
        j: Ptr, k: Ptr);
    clEnqueueFillImage(a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: u32, g: Ptr, h: Ptr);
    clEnqueueCopyImage(a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: Ptr, g: u32, h: Ptr, i: Ptr);
    clEnqueueCopyImageToBuffer(a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: usize, g: u32, h: Ptr,
        i: Ptr);
    clEnqueueCopyBufferToImage(a: Ptr, b: Ptr, c: Ptr, d: usize, e: Ptr, f: Ptr, g: u32, h: Ptr,
        i: Ptr);
    clEnqueueUnmapMemObject(a: Ptr, b: Ptr, c: Ptr, d: u32, e: Ptr, f: Ptr);
    clEnqueueMigrateMemObjects(a: Ptr, b: u32, c: Ptr, d: u64, e: u32, f: Ptr, g: Ptr);
    clEnqueueNDRangeKernel(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: Ptr, g: u32, h: Ptr, i: Ptr);
    clEnqueueTask(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr);
    clEnqueueNativeKernel(a: Ptr, b: Ptr, c: Ptr, d: usize, e: u32, f: Ptr, g: Ptr, h: u32, i: Ptr,
        j: Ptr);
    clEnqueueMarker(a: Ptr, b: Ptr);
    clEnqueueMarkerWithWaitList(a: Ptr, b: u32, c: Ptr, d: Ptr);
    clEnqueueWaitForEvents(a: Ptr, b: u32, c: Ptr);
    clEnqueueBarrierWithWaitList(a: Ptr, b: u32, c: Ptr, d: Ptr);
    clEnqueueSVMFree(a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, f: u32, g: Ptr, h: Ptr);
    clEnqueueSVMMemcpy(a: Ptr, b: u32, c: Ptr, d: Ptr, e: usize, f: u32, g: Ptr, h: Ptr);
    clEnqueueSVMMemFill(a: Ptr, b: Ptr, c: Ptr, d: usize, e: usize, f: u32, g: Ptr, h: Ptr);
    clEnqueueSVMMap(a: Ptr, b: u32, c: u64, d: Ptr, e: usize, f: u32, g: Ptr, h: Ptr);
    clEnqueueSVMUnmap(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr);
    clEnqueueSVMMigrateMem(a: Ptr, b: u32, c: Ptr, d: Ptr, e: u64, f: u32, g: Ptr, h: Ptr);
    clEnqueueBarrier(a: Ptr);
    clGetGLObjectInfo(a: Ptr, b: Ptr, c: Ptr);
    clGetGLTextureInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr);
    clEnqueueAcquireGLObjects(a: Ptr, b: u32, c: Ptr, d: u32, e: Ptr, f: Ptr);
    clEnqueueReleaseGLObjects(a: Ptr, b: u32, c: Ptr, d: u32, e: Ptr, f: Ptr);
    clGetGLContextInfoKHR(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr);
}

// Each of these takes one more argument, through which it reports its status.
creating! {
    clCreateContext(a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr);
    clCreateContextFromType(a: Ptr, b: u64, c: Ptr, d: Ptr);
    clCreateCommandQueue(a: Ptr, b: Ptr, c: u64);
    clCreateCommandQueueWithProperties(a: Ptr, b: Ptr, c: Ptr);
    clCreateBuffer(a: Ptr, b: u64, c: usize, d: Ptr);
    clCreateSubBuffer(a: Ptr, b: u64, c: u32, d: Ptr);
    clCreateImage2D(a: Ptr, b: u64, c: Ptr, d: usize, e: usize, f: usize, g: Ptr);
    clCreateImage3D(a: Ptr, b: u64, c: Ptr, d: usize, e: usize, f: usize, g: usize, h: usize,
        i: Ptr);
    clCreateImage(a: Ptr, b: u64, c: Ptr, d: Ptr, e: Ptr);
    clCreatePipe(a: Ptr, b: u64, c: u32, d: u32, e: Ptr);
    clCreateSampler(a: Ptr, b: u32, c: u32, d: u32);
    clCreateSamplerWithProperties(a: Ptr, b: Ptr);
    clCreateProgramWithSource(a: Ptr, b: u32, c: Ptr, d: Ptr);
    clCreateProgramWithBinary(a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, f: Ptr);
    clCreateProgramWithBuiltInKernels(a: Ptr, b: u32, c: Ptr, d: Ptr);
    clCreateProgramWithIL(a: Ptr, b: Ptr, c: usize);
    clLinkProgram(a: Ptr, b: u32, c: Ptr, d: Ptr, e: u32, f: Ptr, g: Ptr, h: Ptr);
    clCreateKernel(a: Ptr, b: Ptr);
    clCloneKernel(a: Ptr);
    clCreateUserEvent(a: Ptr);
    clEnqueueMapBuffer(a: Ptr, b: Ptr, c: u32, d: u64, e: usize, f: usize, g: u32, h: Ptr, i: Ptr);
    clEnqueueMapImage(a: Ptr, b: Ptr, c: u32, d: u64, e: Ptr, f: Ptr, g: Ptr, h: Ptr, i: u32,
        j: Ptr, k: Ptr);
    clCreateFromGLBuffer(a: Ptr, b: u64, c: u32);
    clCreateFromGLTexture(a: Ptr, b: u64, c: u32, d: i32, e: u32);
    clCreateFromGLRenderbuffer(a: Ptr, b: u64, c: u32);
    clCreateFromGLTexture2D(a: Ptr, b: u64, c: u32, d: i32, e: u32);
    clCreateFromGLTexture3D(a: Ptr, b: u64, c: u32, d: i32, e: u32);
}

counted! {
    clRetainDevice, clReleaseDevice;
    clRetainContext, clReleaseContext;
    clRetainCommandQueue, clReleaseCommandQueue;
    clRetainMemObject, clReleaseMemObject;
    clRetainSampler, clReleaseSampler;
    clRetainProgram, clReleaseProgram;
    clRetainKernel, clReleaseKernel;
    clRetainEvent, clReleaseEvent;
}
