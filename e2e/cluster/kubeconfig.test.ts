import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import { delimiter, dirname, join } from 'node:path';
import { describeWithCluster } from '../support/cluster.ts';
import { Deployment } from '../support/deployment.ts';
import { configMap, kptPackage } from '../support/fixtures.ts';

describeWithCluster('the kubeconfig', (cluster) => {
  let made = 0;
  const admin = () => {
    const { clusters, users } = JSON.parse(readFileSync(cluster.plane.kubeconfig, 'utf8'));
    const ca = readFileSync(clusters[0].cluster['certificate-authority'], 'utf8');
    return { ca, token: users[0].user.token };
  };
  const kubeconfigOf = (fields, user) => ({
    'current-context': 'it',
    contexts: [{ name: 'it', context: { cluster: 'it', user: 'it' } }],
    clusters: [{ name: 'it', cluster: { server: `${cluster.plane.url}/`, ...fields } }],
    users: [{ name: 'it', user }],
  });
  const workspaceWith = (fields, user) => {
    const workspace = new Deployment(cluster, {
      'kube/config': kubeconfigOf(fields, user),
      'kube/ca.crt': admin().ca,
      'kube/token': `${admin().token}\n`,
      ...kptPackage('apps/one', { 'a.yaml': configMap(`map-${++made}`) }),
    });
    workspace.env.KUBECONFIG = workspace.path('kube/config');
    return workspace;
  };
  const trusting = { 'certificate-authority': 'ca.crt' };

  test('must exist', async () => {
    const output = await new Deployment({ env: {} }, kptPackage('apps/one')).fails('apply');
    expect(output).toContain('there is no kubeconfig');
  });

  test("may name files beside itself, as for a pod's service account", async () => {
    const workspace = workspaceWith(trusting, { tokenFile: 'token' });
    expect(await workspace.run('apply')).toContain('1 created');
  });

  test('is the first of several files to define a name', async () => {
    const workspace = workspaceWith(trusting, { tokenFile: 'token' });
    workspace.write({ 'kube/later': kubeconfigOf({}, { token: 'wrong' }) });
    workspace.env.KUBECONFIG += delimiter + workspace.path('kube/later');
    expect(await workspace.run('apply')).toContain('1 created');
  });

  test('decides which certificates to trust', async () => {
    const user = { token: admin().token };
    await workspaceWith({ 'certificate-authority-data': btoa(admin().ca) }, user).run('diff');
    await workspaceWith({ 'insecure-skip-tls-verify': true }, user).run('diff');
    expect(await workspaceWith({}, user).fails('diff')).toMatch(/cannot reach.*certificate/);
  });

  test('may impersonate a user and groups', async () => {
    const user = { tokenFile: 'token', as: 'visitor' };
    expect(await workspaceWith(trusting, user).fails('apply')).toContain('User "visitor" cannot');
    await workspaceWith(trusting, { ...user, 'as-groups': ['system:masters'] }).run('apply');
  });

  test('may get a token from a credential plugin', async () => {
    const apiVersion = 'client.authentication.k8s.io/v1';
    const answer = { apiVersion, kind: 'ExecCredential', status: { token: admin().token } };
    const exec = { apiVersion, command: 'echo', args: [JSON.stringify(answer)] };
    expect(await workspaceWith(trusting, { exec }).run('apply')).toContain('1 created');
    const failing = workspaceWith(trusting, { exec: { ...exec, command: 'false' } });
    expect(await failing.fails('apply')).toContain('Log in');
  });

  test('may hold a client certificate and a server name', async () => {
    const [cert, key] = ['crt', 'key'].map((ending) =>
      readFileSync(join(dirname(cluster.plane.kubeconfig), `apiserver.${ending}`), 'utf8'),
    );
    const options = { cert, key, requestCert: true, rejectUnauthorized: false };
    const server = https.createServer(options, ({ socket }, response) => {
      const message = `${socket.getPeerCertificate().serialNumber} called ${socket.servername}`;
      response.writeHead(400).end(JSON.stringify({ message }));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    try {
      const workspace = workspaceWith(
        {
          ...trusting,
          'tls-server-name': 'kubernetes',
          server: `https://127.0.0.1:${server.address().port}`,
        },
        { 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) },
      );
      const { serialNumber } = new X509Certificate(cert);
      expect(await workspace.fails('apply')).toContain(`${serialNumber} called kubernetes`);
    } finally {
      server.close().closeAllConnections();
    }
  });

  test('may name a proxy', async () => {
    const sockets = [];
    const proxy = createServer().on('connect', (_, client) => {
      const server = connect(Number(new URL(cluster.plane.url).port), '127.0.0.1');
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(server).pipe(client);
      sockets.push(client, server);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    try {
      const fields = { ...trusting, 'proxy-url': `http://127.0.0.1:${proxy.address().port}` };
      await workspaceWith(fields, { tokenFile: 'token' }).run('apply');
      expect(sockets).not.toEqual([]);
    } finally {
      for (const socket of sockets) socket.destroy();
      proxy.close();
    }
  });
});
