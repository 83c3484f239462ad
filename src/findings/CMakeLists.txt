# Findings word their figures as the report does, and so need that one file of it.
sonde_part(findings sonde_analysis sonde_report)
