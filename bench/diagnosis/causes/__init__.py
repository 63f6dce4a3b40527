"""Works out, after an alarm, which kind of fault or change explains the residuals best."""
