// Chapter 1's kernel, with gravity as an argument.
kernel void heights(global float *metres, float speed, float seconds_apart, float gravity) {
    int i = get_global_id(0);
    float t = i * seconds_apart;
    metres[i] = speed * t - 0.5f * gravity * t * t;
}
