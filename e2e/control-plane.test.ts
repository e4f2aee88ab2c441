import { describeWithCluster } from './support/cluster.ts';

describeWithCluster(
  'the local control plane',
  (cluster) => {
    test('keeps its objects when the API server restarts', async () => {
      await cluster.kubectl('create configmap kept');
      await cluster.plane.stopApiServer();
      await cluster.plane.startApiServer();
      expect(await cluster.names('configmaps')).toEqual(['kept']);
    });

    test('gives other users no rights', async () => {
      await expect(cluster.kubectl('get configmaps --context=guest')).rejects.toThrow('forbidden');
    });
  },
  { users: ['guest'], controllers: true },
);
