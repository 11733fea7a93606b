FAULT(FAILURE_HIDDEN, "failure-hidden", "rollback.status", "A payout that failed part-way shows as completed.")
FAULT(FEE_KEPT, "fee-kept", "rollback.compensates", "Compensation leaves one step standing.")
FAULT(UNDO_TOGGLES, "undo-toggles", "rollback.compensates", "A second compensation applies the steps again.")
FAULT(SUCCESS_UNDONE, "success-undone", "rollback.spares-success", "Compensation undoes a payout that succeeded.")
