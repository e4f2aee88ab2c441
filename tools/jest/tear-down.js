export default async function tearDown() {
  await globalThis.controlPlanes.stop();
}
