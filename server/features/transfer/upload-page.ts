import { html, type Page } from '../../kernel/http/page.ts';
import type { LiveLink } from './links.ts';

/** XMLHttpRequest, because `fetch` reports no progress for what it sends. */
const SCRIPT = `
const [picker, list] = ['input', 'ul'].map((name) => document.querySelector(name));
function send(file) {
  const item = list.appendChild(document.createElement('li'));
  const bar = document.createElement('progress');
  item.append(file.name, bar);
  const request = new XMLHttpRequest();
  request.open('PUT', location.pathname.replace(/\\/?$/, '/') + encodeURIComponent(file.name));
  request.responseType = 'json';
  request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / (total || 1));
  request.onloadend = () => {
    const { status, response } = request;
    const failure = status === 413 ? 'It is too large for this address.' : 'The upload broke off. Try again.';
    item.className = status === 200 ? '' : 'error';
    item.textContent = file.name + ': ' + (status === 200 ? 'saved as ' + response.path : response?.explanation ?? response?.message ?? failure);
  };
  request.send(file);
}
picker.onchange = () => {
  [...picker.files].forEach(send);
  picker.value = '';
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  [...event.dataTransfer.files].slice(0, picker.multiple ? undefined : 1).forEach(send);
};`;

export function uploadPage({ kind, path, workspace, expiresAt }: LiveLink): Page {
  const isDrop = kind === 'drop';
  const place = path === '.' ? 'the top folder' : html`<strong>${path}</strong>`;
  return {
    title: isDrop ? 'Upload files' : 'Upload a file',
    body: html`<p>${isDrop ? 'They go into' : 'It is saved as'} ${place} in the workspace <strong>${workspace.name}</strong>.</p>
<label>Choose ${isDrop ? 'files, or drop them' : 'a file, or drop it'} on this page<input type="file" ${isDrop && 'multiple'}></label>
<ul aria-live="polite"></ul>
<p class="muted">A file that is replaced goes to the workspace's trash. This link works until ${new Date(expiresAt).toUTCString()}.</p>`,
    script: SCRIPT,
  };
}
