# As the eSDK's projects do it, with no quotes.
e-gcc -O2 -T ${EPIPHANY_HOME}/bsps/current/internal.ldf kernel.c -o kernel.elf -le-lib
e-gcc -O2 -T ${EPIPHANY_HOME}/bsps/current/fast.ldf team.c -o team.elf -le-lib
e-objcopy --srec-forceS3 --output-target srec kernel.elf kernel.srec
HOST="-I ${EPIPHANY_HOME}/tools/host/include -L ${EPIPHANY_HOME}/tools/host/lib -le-hal -le-loader"
arm-linux-gnueabihf-gcc -Wall -Werror -mfpu=neon host.c -o host $HOST
echo '#include <e-hal.h>
int main() { return e_finalize() != E_ERR; }' | g++ -marm -Wall -pedantic -Werror -x c++ - -o from_cxx $HOST
