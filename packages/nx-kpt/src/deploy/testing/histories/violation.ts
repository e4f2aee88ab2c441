/** A run has broken a rule. Any other error is a crash, or a fault of the test. */
export class Violation extends Error {}
