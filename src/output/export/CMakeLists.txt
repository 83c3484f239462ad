sonde_part(export sonde_report dep::zlib)
