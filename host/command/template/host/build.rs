fn main() {
    eshmem_build::kernel("kernel");
}
