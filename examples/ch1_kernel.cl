// The height of a ball that was thrown straight up. Work item i computes it for moment i.
kernel void heights(global float *metres, float speed, float seconds_apart) {
    int i = get_global_id(0);
    float t = i * seconds_apart;
    metres[i] = speed * t - 0.5f * GRAVITY * t * t;
}
