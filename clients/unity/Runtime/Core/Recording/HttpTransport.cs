using System;
using System.Net.Http;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Whyfun
{
    /// <summary>Requests through HttpClient, for any .NET game outside Unity.</summary>
    public sealed class HttpTransport : ITransport
    {
        readonly HttpClient client = new HttpClient();

        // On the pool, because HttpClient may look up a name or a proxy before it first yields.
        public void Send(Exchange exchange) => Task.Run(() => Carry(exchange));

        async Task Carry(Exchange exchange)
        {
            try
            {
                using (var limit = new CancellationTokenSource(TimeSpan.FromSeconds(exchange.Timeout)))
                using (HttpResponseMessage response = await Begin(exchange, limit.Token))
                {
                    string text = await response.Content.ReadAsStringAsync();
                    exchange.Complete((int)response.StatusCode, text, response.Headers.RetryAfter?.ToString());
                }
            }
            catch (Exception error)
            {
                exchange.Fail(error.GetBaseException().Message);
            }
        }

        Task<HttpResponseMessage> Begin(Exchange exchange, CancellationToken limit) =>
            exchange.Body == null
                ? client.GetAsync(exchange.Url, limit)
                : client.PostAsync(
                    exchange.Url, new StringContent(exchange.Body, Encoding.UTF8, "application/json"), limit);
    }
}
