sonde_part(report sonde_findings sonde_devices dep::jansson)
