sonde_part(devices sonde_core sonde_nvidia)
